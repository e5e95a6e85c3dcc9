import pytest


@pytest.fixture
def run(lglrr):
    def run(*arguments):
        result = lglrr(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    return run
