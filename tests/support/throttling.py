"""CPU throttling that reaches web workers, which Emulation.setCPUThrottlingRate does not."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from threading import Event, Thread

RUN_SECONDS = 0.01


@contextmanager
def throttle_renderers(browser, rate):
    """Let the renderer processes of `browser` run for only 1/`rate` of the time. POSIX only."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderer_pids = [process["id"] for process in processes if process["type"] == "renderer"]
    assert renderer_pids
    finished = Event()

    def send_signal(signal_number):
        for pid in renderer_pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal_number)

    def run_duty_cycle():
        while not finished.wait(RUN_SECONDS):
            send_signal(signal.SIGSTOP)
            time.sleep(RUN_SECONDS * (rate - 1))
            send_signal(signal.SIGCONT)

    thread = Thread(target=run_duty_cycle)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
