import statistics
import time


def median_seconds(action, runs=5):
    result = action()
    times = []
    while len(times) < runs and sum(times) < 6:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result
