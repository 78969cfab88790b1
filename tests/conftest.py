"""The system tests' options. They are here because pytest looks no deeper before it parses them."""


def pytest_addoption(parser):
    parser.addoption("--engines", help="only these, such as postgresql,mariadb,sqlite")
    parser.addoption("--seed", type=int, default=1, help="for the random tables and queries")
    parser.addoption("--queries", type=int, default=60, help="random queries for each engine")
    parser.addoption("--tables", type=int, default=15, help="random tables for each engine")
