"""MySQL makes its own certificate, which names no host and comes from no known authority."""

from pathlib import Path

import pytest
from command import partread


def read_over(shop, parameters, option_file=""):
    Path(".my.cnf").write_text(f"[client]\n{option_file}\n")
    query = "SELECT variable_value <> '' AS tls FROM performance_schema.session_status"
    query += " WHERE variable_name = 'Ssl_cipher'"
    return partread("read", f"{shop.url}?{parameters}", "-q", query, env={"HOME": str(Path.cwd())})


@pytest.mark.quick
@pytest.mark.only("mysql")
def test_ssl_mode_is_obeyed_whatever_an_option_file_says(shop):
    if shop.engine == "mariadb":
        read_over(shop, "ssl-mode=required").refused("TLS|SSL")
        return
    assert read_over(shop, "ssl-mode=required").ok().out == b"tls\n1\n"
    assert read_over(shop, "ssl-mode=disabled").ok().out == b"tls\n0\n"
    for line in ("", "ssl-verify-server-cert=0", "ssl-verify-server-cert=on", "ssl-mode=REQUIRED"):
        read_over(shop, "ssl-mode=verify_identity", line).refused("certificate")
