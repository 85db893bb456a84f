import numpy as np
import pytest
from bow_kit import phrase

from downbow.models.export import export
from downbow.models.strings.camera import rotate_depth, rotation
from downbow.models.strings.depth import DepthNet
from downbow.models.strings.paper import depth_cnn, statistics_lstm
from downbow.recognition.calibration import Calibration
from downbow.recognition.graphs import StreamedGraph
from downbow.recognition.model import load_model
from downbow.recognition.strings.depth import DEPTH_ROW, DepthFeed
from downbow.recognition.strings.imu import imu_features
from downbow.simulator import HALF_DEPTH_SHAPE
from downbow.streams.errors import DownbowError


@pytest.fixture(scope="module")
def starter_depth():
    model = load_model(None)
    net = DepthNet(45, len(model.card.classes))
    net.load(model.networks["depth"].weights, with_classifier=False)  # The embeddings are all that is compared.
    return net, model.networks["depth"].graph


def streamed_and_whole(net, content, frames):
    graph, length = StreamedGraph(content), net.input_shape[0]
    graph.begin(frames[0])
    streamed = np.array([graph.step(frame) for frame in frames])
    padded = np.concatenate([frames[[0] * (length - 1)], frames])
    whole = net.embeddings(np.array([padded[start : start + length] for start in range(len(frames))]))
    assert whole.std(axis=0).max() > 0.05
    return streamed, whole


def test_the_streamed_3d_cnn_agrees_with_the_whole_window_at_every_frame(starter_depth, monkeypatch):
    net, frames = starter_depth[0], np.random.default_rng(0).random((70, *DEPTH_ROW), np.float32)
    monkeypatch.setattr(net, "quantised", False)
    content = export(net, frames[None, : net.input_shape[0]])
    assert np.allclose(*streamed_and_whole(net, content, frames), atol=1e-3, rtol=1e-3)


def test_weights_rounded_to_bytes_hardly_change_what_the_3d_cnn_sees(starter_depth):
    feed = DepthFeed(Calibration(), "live")
    frames = phrase(seconds=1.5).depth_frames(HALF_DEPTH_SHAPE)
    rows = np.array([row for frame in frames for row in feed.rows(frame, *feed.see(frame))[0]])
    streamed, whole = streamed_and_whole(*starter_depth, rows)
    assert (np.linalg.norm(streamed - whole, axis=1) / np.linalg.norm(whole, axis=1)).max() < 0.1


def test_beginning_again_forgets_all_that_the_3d_cnn_has_seen(starter_depth):
    used, fresh = StreamedGraph(starter_depth[1]), StreamedGraph(starter_depth[1])
    first, *others = np.random.default_rng(0).random((9, *DEPTH_ROW), np.float32)
    used.begin(others[0])
    for frame in others:
        used.step(frame)
    for graph in (used, fresh):
        graph.begin(first)
    assert np.array_equal(used.step(first), fresh.step(first))


@pytest.mark.parametrize("quantised", [False, True])
def test_an_export_that_disagrees_with_keras_is_refused(monkeypatch, quantised):
    net = statistics_lstm(6)
    net.quantised = quantised
    monkeypatch.setattr(net, "embeddings", lambda inputs: np.ones((len(inputs), 8)))
    with pytest.raises(DownbowError, match="no model was written"):
        export(net, np.ones((1, 6, 9), np.float32))


def test_the_papers_networks_have_the_papers_sizes():
    cnn, lstm = depth_cnn(6), statistics_lstm(6)
    kernels = [tuple(each.shape) for each in cnn.trainable if len(each.shape) == 5]
    assert cnn.input_shape == (90, 64, 64)
    assert kernels == [(3, 3, 3, 1, 16), (3, 3, 3, 16, 32), (3, 3, 3, 32, 64), (3, 3, 3, 64, 128)]
    assert sum(np.prod(each.shape) for each in lstm.trainable) == 4 * 16 * 26 + 4 * 8 * 25 + 6 * 9


def test_the_papers_features_are_each_intervals_mean_deviation_and_variance():
    window = np.random.default_rng(0).normal(0, 50, (150, 6))
    second = np.radians(window[25:50, 3:])
    features = imu_features(window, "paper", False)["gyro"]
    assert features.shape == (6, 9)
    assert features[1] == pytest.approx(np.r_[second.mean(0), second.std(0), second.var(0)], abs=1e-5)


def test_a_turned_camera_sees_near_things_shift_in_front_and_no_cracks():
    picture = np.zeros((100, 100), np.uint16)
    picture[20:80, 20:80] = 2500
    picture[45:55, 45:55] = 2000
    assert (rotate_depth(picture, rotation((0, 0, 0)), 150, 2500) == picture).all()
    turned = rotate_depth(picture, rotation((0, 15, 0)), 150, 2500)
    rows, columns = np.nonzero((turned > 0) & (turned < 2150))
    assert len(rows) == pytest.approx(100, abs=15)
    assert columns.mean() - 49.5 == pytest.approx(-500 * np.sin(np.radians(15)) * 150 / 2017, abs=1)
    assert (turned[28:42, 25:72] > 0).all()
