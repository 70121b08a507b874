import signal

import pytest


@pytest.fixture
def heeds_ctrl_c():
    """A shell starts a background job with SIGINT ignored, and the commands that a test starts would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
