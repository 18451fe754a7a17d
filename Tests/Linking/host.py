"""Calls the plugin on the thread that loads it, on one that was there before, and on one that starts afterwards."""
import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

assert "libswift" not in Path("/proc/self/maps").read_text()
with ThreadPoolExecutor(1) as earlier, ThreadPoolExecutor(1) as later:
    earlier.submit(int).result()
    count = ctypes.CDLL(sys.argv[1]).count_undisturbed_coroutines
    counts = [count(), earlier.submit(count).result(), later.submit(count).result()]
assert counts == [200, 200, 200], counts
