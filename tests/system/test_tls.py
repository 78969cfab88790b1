"""MySQL makes its own certificate, which names no host and comes from no known authority."""

from pathlib import Path

import pytest
from command import partread
from mysql_greeter import Greeter, own_address

pytestmark = [pytest.mark.quick, pytest.mark.only("mysql"), pytest.mark.newest]

PASSWORD = b"Sesame-123"


def read_over(shop, parameters, option_file=""):
    Path(".my.cnf").write_text(f"[client]\n{option_file}\n")
    query = "SELECT variable_value <> '' AS tls FROM performance_schema.session_status"
    query += " WHERE variable_name = 'Ssl_cipher'"
    return partread("read", f"{shop.url}?{parameters}", "-q", query, env={"HOME": str(Path.cwd())})


def test_ssl_mode_is_obeyed_whatever_an_option_file_says(shop):
    if shop.engine == "mariadb":
        read_over(shop, "ssl-mode=required").refused("TLS|SSL")
        return
    assert read_over(shop, "ssl-mode=required").ok().out == b"tls\n1\n"
    assert read_over(shop, "ssl-mode=disabled").ok().out == b"tls\n0\n"
    for line in ("", "ssl-verify-server-cert=0", "ssl-verify-server-cert=on", "ssl-mode=REQUIRED"):
        read_over(shop, "ssl-mode=verify_identity", line).refused("certificate")


def test_an_option_file_is_obeyed_in_the_words_of_either_client(shop):
    if shop.engine == "mariadb":
        read_over(shop, "", "ssl-mode=REQUIRED").refused("TLS is required")
        return
    Path("more.cnf").write_text("[partread]\nloose_ssl_mode = 'verify_identity' # why\n")
    for line in ("ssl-verify-server-cert", "ssl-verify-server-cert=on", "!include more.cnf"):
        read_over(shop, "ssl-mode=required", line).refused("certificate")
    assert read_over(shop, "", "[mysqldump]\nssl-mode=VERIFY_IDENTITY").ok().out == b"tls\n1\n"
    assert read_over(shop, "", "skip-ssl").ok().out == b"tls\n0\n"
    assert read_over(shop, "ssl-mode=required", "skip-ssl").ok().out == b"tls\n1\n"
    read_over(shop, "", "ssl-mode=strict").refused("option file has an unknown ssl-mode")

    folder = Path(shop.value("SELECT @@datadir"))
    assert read_over(shop, "", f"ssl-ca={folder / 'ca.pem'}").ok().out == b"tls\n1\n"
    read_over(shop, f"ssl-ca={folder / 'client-cert.pem'}", f"ssl-ca={folder / 'ca.pem'}").refused("TLS|SSL")
    read_over(shop, "", f"ssl-ca={folder / 'client-cert.pem'}").refused("TLS|SSL")


def test_only_tls_is_taken_from_the_groups_of_the_clients(shop):
    read_over(shop, "", "[mysql]\ninit-command=nonsense\nssl-mode=PREFERRED").ok()
    if shop.engine == "mysql":
        folder = Path(shop.value("SELECT @@datadir"))
        assert read_over(shop, "", f"[mysql]\nssl-ca={folder / 'ca.pem'}").ok().out == b"tls\n1\n"
        read_over(shop, "", f"[mysql]\nssl-ca={folder / 'client-cert.pem'}").refused("TLS|SSL")


def test_a_parameter_has_one_value(shop):
    read_over(shop, "ssl-mode=required&ssl-mode=preferred").refused("different values for ssl-mode")
    read_over(shop, "ssl-mode=preferred&ssl-mode=preferred").ok()


def test_a_first_login_without_tls_works(db):
    method = "WITH caching_sha2_password" * (db.engine == "mysql")
    db.execute("DROP USER IF EXISTS fresh", f"CREATE USER fresh IDENTIFIED {method} BY '{db.password}'")
    Path(".my.cnf").write_text(f"[client]\nskip-ssl\nuser = fresh\npassword = '{db.password}'\n")
    source = f"mysql://127.0.0.1:{db.port}/"
    outcome = partread("read", source, "-q", "SELECT current_user() AS u", env={"HOME": str(Path.cwd())})
    assert outcome.ok().out == b"u\nfresh@%\n"


def log_in(greeter, parameters="", option_file=""):
    Path(".my.cnf").write_text(f"[client]\nenable-cleartext-plugin\n{option_file}\n")
    source = f"mysql://me:{PASSWORD.decode()}@{greeter.place}/?{parameters}"
    with greeter:
        return partread("read", source, "-q", "SELECT 1", env={"HOME": str(Path.cwd())})


@pytest.mark.only("mariadb")
def test_a_demand_for_tls_comes_before_the_login(engine):
    for demand in (
        ("ssl-mode=required", ""),
        ("ssl-mode=verify_identity", ""),
        ("", "ssl-mode=REQUIRED"),
        ("", "ssl-verify-server-cert"),
        ("ssl-mode=preferred", "ssl"),
        ("", "ssl-verify-server-cert#why"),
        ("", "[mysql]\nssl-mode=REQUIRED#why"),
        ("", "skip-ssl\n[mariadb-client]\nssl-verify-server-cert"),
        ("", "ssl-mode=REQUIRED\n[mysql]\nssl-mode=DISABLED"),
    ):
        greeter = Greeter()
        log_in(greeter, *demand).refused("TLS is required")
        assert greeter.received == b"", demand


@pytest.mark.only("mariadb")
def test_a_password_goes_in_clear_only_on_loopback_or_when_allowed(engine):
    # The stand-in listens on this machine's own address, which partread cannot tell from another's.
    address = own_address() or pytest.skip("this machine has only loopback")
    for method in ("mysql_clear_password", "dialog", "caching_sha2_password", "sha256_password"):
        for line in ("", "skip-ssl"):
            greeter = Greeter(method, address)
            outcome = log_in(greeter, "", line)
            assert outcome.code != 0
            assert PASSWORD not in greeter.received, method
            if method == "mysql_clear_password":
                outcome.refused("ssl-mode=disabled")
    for greeter, parameters in ((Greeter(address=address), "ssl-mode=disabled"), (Greeter(), "")):
        log_in(greeter, parameters).refused("Access denied")
        assert PASSWORD in greeter.received
