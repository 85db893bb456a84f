"""How fast the simulator makes training material, in CPU time on one core. Set-up for each player and room counts."""

from time import process_time

from threadpoolctl import threadpool_limits

from downbow.simulator import HALF_DEPTH_SHAPE, Player, Room, perform, random_programme
from downbow.streams.samples import DEPTH_SHAPE


def performances(count, seconds):
    return (perform(random_programme(s, seconds), Player.random(s), Room.random(s), s) for s in range(count))


with threadpool_limits(1):
    for count, seconds in ((100, 10), (30, 60), (1, 3600)):
        start = process_time()
        made_s = sum(performance.imu.time_s[-1] for performance in performances(count, seconds))
        print(f"IMU arrays, {count} × {seconds} s: {made_s / (process_time() - start):.0f} times real time")
    for shape in (DEPTH_SHAPE, HALF_DEPTH_SHAPE):
        start = process_time()
        frames = sum(1 for performance in performances(10, 10) for _ in performance.take(["depth"], shape).inputs())
        print(f"Depth at {shape[1]}×{shape[0]}: {1000 * (process_time() - start) / frames:.2f} ms a frame")
