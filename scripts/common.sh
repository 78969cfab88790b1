# shellcheck shell=bash
# common.sh - what the scripts share: messages, Debian packages and conda-forge environments.

# shellcheck disable=SC2034 # used by the scripts that source this file
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034
BUILD_PACKAGES=(gcc libc6-dev make autoconf automake libtool pkg-config scdoc check
    libglib2.0-dev libjansson-dev zlib1g-dev libzstd-dev libsnappy-dev liblz4-dev libbrotli-dev libxxhash-dev
    libpq-dev libmariadb-dev libsqlite3-dev unixodbc-dev libssl-dev libkrb5-dev libcurl4-openssl-dev)

# shellcheck disable=SC2034
SERVER_PACKAGES=(default-jre-headless maven krb5-kdc krb5-admin-server krb5-user virtuoso-opensource-7-bin libvirtodbc0)

# Root's servers run as nobody, who cannot enter root's home.
if ((EUID == 0)); then
    CACHE=${PARTREAD_CACHE:-/var/cache/partread}
else
    CACHE=${PARTREAD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/partread}
fi

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# install_packages NAME... installs those Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so these are taken to be installed: $*"
        return
    fi
    local name missing=() as_root=()
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "run as root, or install: ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing ${missing[*]}"
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 update >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}" >/dev/null
}

# conda_env NAME prints the folder of that conda-forge environment, and makes it if need be.
conda_env() {
    local prefix=$CACHE/$1 packages
    case $1 in
    postgresql) packages=('postgresql>=17') ;;
    mysql) packages=('mysql-server>=8' mysql-client mysql-devel) ;;
    readers) packages=(python pyarrow python-duckdb adbc-driver-manager pandas polars) ;;
    lake) packages=(python 'deltalake>=1.4' pyarrow polars) ;;
    seaweedfs) packages=(seaweedfs) ;;
    spark) packages=('pyspark=4.1' pyhive thrift) ;;
    cassandra) packages=(python cassandra-driver libev) ;;
    sqlglot) packages=(python sqlglot) ;;
    lint) packages=('ruff=0.16' 'mypy=2.3') ;;
    esac
    if ! grep -qsxF "${packages[*]}" "$prefix/.complete"; then
        if ! command -v micromamba >/dev/null; then
            say "micromamba is not installed, so conda-forge's ${packages[*]} cannot be had"
            return 1
        fi
        say "installing ${packages[*]} from conda-forge into $prefix"
        (
            umask 022
            mkdir -p "$CACHE"
            exec 9>"$prefix.lock"
            flock 9
            ! grep -qsxF "${packages[*]}" "$prefix/.complete" || exit 0
            rm -rf "$prefix"
            micromamba create -q -y -p "$prefix" -c conda-forge "${packages[@]}" >&2 &&
                echo "${packages[*]}" >"$prefix/.complete"
        ) || return 1
    fi
    echo "$prefix"
}

# optional_conda_env NAME does the same, but prints nothing where there is no micromamba. CI needs it.
optional_conda_env() {
    conda_env "$1" && return
    if [[ ${CI:-} == true ]] || command -v micromamba >/dev/null; then
        die "could not get the $1 environment from conda-forge"
    fi
    say "skipping what needs it"
}

# maven_jars NAME prints a folder with the jars that scripts/server/NAME.pom depends on, and fetches them if need be.
maven_jars() {
    local pom=$ROOT/scripts/server/$1.pom folder=$CACHE/$1-jars
    if ! cmp -s "$pom" "$folder/pom.xml"; then
        install_packages maven default-jre-headless
        say "fetching the jars of $1 from Maven into $folder"
        (
            umask 022
            mkdir -p "$CACHE"
            exec 9>"$CACHE/maven.lock"
            flock 9
            ! cmp -s "$pom" "$folder/pom.xml" || exit 0
            rm -rf "$folder"
            MAVEN_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' mvn -q -B -f "$pom" \
                -Dmaven.repo.local="$CACHE/maven" -DincludeScope=runtime -DoutputDirectory="$folder" \
                org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2 &&
                cp "$pom" "$folder/pom.xml"
        ) || return 1
    fi
    echo "$folder"
}

# build NAME [CONFIGURE-ARGUMENT...] builds in build/NAME, and installs in build/NAME/prefix.
# With ONLY set, it makes just that file.
build() (
    local folder=$ROOT/build/$1
    shift
    say "building in $folder"
    mkdir -p "$folder"
    cd "$folder" || exit
    step() {
        "$@" >build.log 2>&1 || {
            tail -n 60 build.log >&2
            die "failed: $*"
        }
    }
    [[ $ROOT/configure -nt $ROOT/configure.ac ]] || step autoreconf -i "$ROOT"
    if [[ ! -e arguments || $(<arguments) != "$folder $*" ]]; then
        rm -rf -- "${folder:?}"/*
        step "$ROOT/configure" --prefix="$folder/prefix" --with-postgresql --with-mysql --with-sqlite --with-hive --with-cassandra "$@"
        echo "$folder $*" >arguments
    fi
    step make -j"$(nproc)" ${ONLY:+"$ONLY"}
    [[ -n ${ONLY:-} ]] || step make install
)
