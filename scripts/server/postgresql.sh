# shellcheck shell=bash disable=SC2154 # scripts/servers sets port and password
server postgresql "Debian's"
server postgresql-other "a second one of Debian's"
server postgresql-new "conda-forge's"
server standby 'a hot standby of postgresql' postgresql
server pgbouncer 'before postgresql; its databases are session, transaction and small' postgresql

debian_postgresql() {
    local bin
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    [[ -n $bin ]] || die "install the Debian package postgresql"
    dirname "$bin"
}

launch_postgresql() {
    # In the file, so that a test can override them.
    grep -q ^wal_level data/postgresql.conf ||
        printf '%s\n' 'wal_level = logical' 'max_slot_wal_keep_size = 2GB' >>data/postgresql.conf
    launch "$1/postgres" -D "$PWD/data" -h 127.0.0.1 -p "$port" -k '' -c fsync=off
    await "$1/pg_isready" -h 127.0.0.1 -p "$port" -U partread
    describe postgresql partread "$1/psql"
}

# scram_verifier PASSWORD makes one of a single round, since the usual 4,096 are most of a login's time.
scram_verifier() {
    local salted stored server
    salted=$(printf 'partread\0\0\0\1' | openssl sha256 -r -hmac "$1")
    local hmac=(openssl sha256 -binary -mac HMAC -macopt "hexkey:${salted%% *}")
    stored=$(printf 'Client Key' | "${hmac[@]}" | openssl sha256 -binary | base64)
    server=$(printf 'Server Key' | "${hmac[@]}" | base64)
    echo "SCRAM-SHA-256\$1:$(printf partread | base64)\$$stored:$server"
}

make_postgresql() {
    if [[ -d data ]]; then
        launch_postgresql "$1"
        return
    fi
    scram_verifier "$password" >verifier
    run "$1/initdb" -D data -U partread --pwfile=verifier -A scram-sha-256 -E UTF8 --locale=C.UTF-8 --no-sync
    launch_postgresql "$1"
    PGPASSWORD=$password "$1/createdb" -h 127.0.0.1 -p "$port" -U partread partread
}

# The slot keeps the log for it while a test restarts the primary.
start_standby() {
    local bin
    bin=$(debian_postgresql) password=$(<../postgresql/password)
    echo "$password" >./password
    [[ -d data ]] || PGPASSWORD=$password run "$bin/pg_basebackup" -D data -R -c fast --no-sync -C -S standby \
        -h 127.0.0.1 -p "$(<../postgresql/port)" -U partread
    launch_postgresql "$bin"
}

start_pgbouncer() {
    local bin
    bin=$(debian_postgresql) password=$(<../postgresql/password)
    echo "$password" >./password
    local primary
    primary="host=127.0.0.1 port=$(<../postgresql/port) dbname=partread"
    echo "\"partread\" \"$password\"" >users
    cat >pgbouncer.ini <<END
[databases]
session = $primary pool_mode=session
transaction = $primary pool_mode=transaction
small = $primary pool_mode=transaction pool_size=3
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
END
    launch pgbouncer pgbouncer.ini
    await "$bin/pg_isready" -h 127.0.0.1 -p "$port" -U partread -d session
    describe postgresql session "$bin/psql"
}

start_postgresql() {
    local bin
    bin=$(debian_postgresql)
    make_postgresql "$bin"
}

start_postgresql_other() {
    start_postgresql
}

start_postgresql_new() {
    local bin
    bin=$(conda_env postgresql)/bin
    make_postgresql "$bin"
}
