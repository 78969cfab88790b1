# shellcheck shell=bash disable=SC2154 # scripts/servers sets port and password
server mariadb "Debian's"
server mariadb-binlog 'the same, with the binary log on'
server mysql "conda-forge's"

# launch_mysql SCHEME CLIENT SERVER [OPTION...]
launch_mysql() {
    cat >init.sql <<END
CREATE DATABASE IF NOT EXISTS partread CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS partread@'%' IDENTIFIED BY '$password';
GRANT ALL ON *.* TO partread@'%' WITH GRANT OPTION;
ALTER USER root@localhost ACCOUNT LOCK;
END
    # A test may leave more options in a file, one to a line.
    local more=()
    [[ ! -e options ]] || mapfile -t more <options
    # A socket's path is short, so it is given relative to the data.
    launch "$3" --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" --socket=./socket --init-file="$PWD/init.sql" \
        --bind-address=127.0.0.1 --port="$port" --skip-name-resolve --innodb-flush-log-at-trx-commit=0 "${@:4}" \
        "${more[@]}"
    MYSQL_PWD=$password await "$2" --no-defaults -h 127.0.0.1 -P "$port" -u partread -e 'SELECT 1' partread
    describe "$1" partread "$2"
}

start_mariadb() {
    command -v mariadbd >/dev/null || die "install the Debian package mariadb-server"
    [[ -d data ]] || run mariadb-install-db --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" \
        --skip-test-db --skip-name-resolve --auth-root-authentication-method=socket
    launch_mysql mariadb "$(command -v mariadb)" mariadbd "$@"
}

start_mysql() {
    local bin
    bin=$(conda_env mysql)/bin
    [[ -d data ]] || run "$bin/mysqld" --no-defaults --initialize-insecure --datadir="$PWD/data" --tmpdir="$PWD"
    launch_mysql mysql "$bin/mysql" "$bin/mysqld" --mysqlx=OFF --sync-binlog=0 \
        --gtid-mode=ON --enforce-gtid-consistency=ON --binlog-row-metadata=FULL
}

start_mariadb_binlog() {
    start_mariadb --log-bin=binlog --server-id=1 --binlog-format=ROW --binlog-row-metadata=FULL
}
