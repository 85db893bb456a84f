import threading

from downbow.drivers.inbox import Inbox


def test_a_wait_ends_however_short_its_timeout_so_that_a_show_with_no_sensors_keeps_its_heartbeat():
    inbox, got = Inbox(), []

    def read():
        for count in range(2000):
            inbox.put(count)
            got.append((inbox.get(0), inbox.get(1e-6 * (1 + count % 5))))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(30)
    assert got == [(count, None) for count in range(2000)]
