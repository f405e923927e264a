import time


def wait_until(predicate, timeout=60.0, interval=0.05, message=None):
    """Poll until `predicate()` is truthy and return its value; fail the test after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Gave up after {timeout} s waiting for {message or predicate.__qualname__}")
        time.sleep(interval)
    return value
