"""Compute per decision, beside the paper's networks and MiniRocket, all in one run.

Ours is everything that the core does, bow changes and OSC events included, divided by its frames (30 a second) or
its decisions (25). The others are timed on windows that are already prepared, and so are ours in the row of
the networks alone. The input is simulated.
"""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from downbow.models.backend import tf
from downbow.models.strings.paper import depth_cnn, statistics_lstm
from downbow.recognition.core import Core, Part
from downbow.recognition.decision import DECISION_RATE_HZ
from downbow.recognition.graphs import Graph, StreamedGraph
from downbow.recognition.model import load_model
from downbow.recognition.strings.bow.depth_bow_speed import ARM_PIXELS, CELLS, CHANGES
from downbow.simulator import Player, Room, perform, random_programme
from downbow.streams.samples import DEPTH_RATE_HZ

SEED, SECONDS, ROUNDS = 100_000, 15, 15
PAPER = "paper's networks under tf.function"


def timed(job, count, repeats):
    """Median milliseconds on the clock, and of CPU over all threads, for one of the `count` things that a job does."""
    times = []
    for _ in range(repeats):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall_s, time.process_time() - cpu_s))
    return np.median(times, axis=0) * 1000 / count


def ours(sensors):
    performance = perform(random_programme(SEED, SECONDS, rest_share=0), Player.random(SEED), Room.random(SEED), SEED)
    inputs, model = list(performance.take(sensors=sensors).inputs()), load_model(None)

    def measure():
        core = Core({"violin": Part(model)})  # Loading is not timed, for the rivals either.

        def play():
            for item in inputs:
                core.push(item)

        return timed(play, SECONDS * DECISION_RATE_HZ, 1)

    return measure


def our_networks():
    """A second's work: the bow reader and the 3D-CNN on each frame, and the other networks and the classifiers."""
    model, rng = load_model(None), np.random.default_rng(0)
    reader, depth = Graph(model.front("depth")), StreamedGraph(model.networks["depth"].graph)
    shapes = (ARM_PIXELS, ARM_PIXELS), (ARM_PIXELS, ARM_PIXELS), (CELLS, CELLS, CHANGES), (1,)
    arm, row = [1 + rng.random(shape, np.float32) for shape in shapes], rng.random(depth.input_shape, np.float32)
    graphs = {name: Graph(network.graph) for name, network in model.networks.items() if name != "depth"}
    windows = {name: rng.random(graph.input_shape, np.float32) for name, graph in graphs.items()}
    depth.begin(row)

    def second():
        decided = 0
        for frame in range(1, round(DEPTH_RATE_HZ) + 1):
            reader.run(*arm)
            embeddings = {"depth": depth.step(row)}
            if frame * DECISION_RATE_HZ // DEPTH_RATE_HZ > decided:
                decided += 1
                embeddings |= {name: graph.run(windows[name])[0] for name, graph in graphs.items()}
                sum(model.networks[name].head.logits(embedding) for name, embedding in embeddings.items())

    return lambda: timed(second, DECISION_RATE_HZ, 10)


def paper():
    nets = [depth_cnn(6), statistics_lstm(6), statistics_lstm(6)]
    inputs = [tf.random.uniform((1, *net.input_shape)) for net in nets]
    fused = tf.function(lambda: sum(tf.nn.log_softmax(n.logits(x, False)) for n, x in zip(nets, inputs, strict=True)))
    return lambda: timed(lambda: fused().numpy(), 1, 15)


def minirocket():
    windows = np.random.default_rng(0).normal(size=(160, 6, 75)).astype(np.float32)
    peer = MiniRocketClassifier(random_state=0).fit(windows, np.arange(160) % 8)
    return lambda: timed(lambda: peer.predict(windows[:1]), 1, 100)


def main():
    """The contenders take turns, so that a slow spell of the machine falls on all of them."""
    jobs = (paper(), ours(("imu", "depth")), our_networks(), minirocket(), ours(("imu",)))
    rounds = [[measure() for measure in jobs] for _ in range(1 + ROUNDS)]
    networks, core, alone, peer, imu = np.median(rounds[1:], axis=0)
    print(f"{'ms':<48}{'clock':>10}{'CPU':>10}")
    for name, mine, rival, theirs in (
        ("a 512×424 frame and its IMU", core * DECISION_RATE_HZ / DEPTH_RATE_HZ, PAPER, networks),
        ("the same for each decision", core, PAPER, networks),
        ("the networks alone for each decision", alone, PAPER, networks),
        ("IMU alone", imu, "MiniRocket on one window", peer),
    ):
        for title, figures in ((f"Downbow, {name}", mine), (rival, theirs), ("  ratio", theirs / mine)):
            print(f"{title:<48}{figures[0]:>10.2f}{figures[1]:>10.2f}")


if __name__ == "__main__":
    main()
