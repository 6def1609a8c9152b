"""Waiting for conditions."""
import time


def until(check, what="a condition", timeout=30):
    """Returns the first true result of `check`. A failed assertion in it counts as not yet."""
    deadline = time.monotonic() + timeout
    while True:
        late = time.monotonic() > deadline
        try:
            if result := check():
                return result
        except AssertionError:
            if late:
                raise
        if late:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(0.02)


def until_equal(read, expected, timeout=30):
    def check():
        actual = read()
        assert actual == expected, f"\n     got {actual}\nexpected {expected}"
        return True

    until(check, timeout=timeout)
