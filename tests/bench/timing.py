import statistics
import time


def once(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_seconds(action, runs=5):
    result = action()
    times = []
    while len(times) < runs and sum(times) < 6:
        times.append(once(action)[0])
    return statistics.median(times), result
