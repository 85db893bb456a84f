"""The piano paper's four rivals. Each reads (time, coefficients + 20): the MFCC beside the skeleton.

Its figure of their layouts is missing. The convolutions here have a stride of 2, and AVN-Concat gives the skeleton to
the LSTMs and the MFCC to the convolutions, as VN and AN do; the text says both that and the reverse. The
recurrent layers take a step for each frame of video.
"""

import numpy as np

from downbow.models.backend import keras
from downbow.models.piano.paper import ScoringNet, paper_sgd
from downbow.recognition.piano.tensor import skeleton_matrix, sound_matrix

layers = keras.layers
FRAMES, COORDINATES = 30, 20


def rival_inputs(corpus, resolution):
    def side_by_side(moment):
        sound = sound_matrix(corpus.windows("audio", moment).ravel(), resolution)
        return np.hstack([sound, skeleton_matrix(corpus.windows("camera", moment)[0]).repeat(len(sound) // FRAMES, 0)])

    return np.array([side_by_side(x) for x in np.arange(len(corpus.label))[:, None]], np.float16)


def lstms(inputs):
    steps = inputs[:, :: inputs.shape[1] // FRAMES, -COORDINATES:]
    for number in range(4):
        steps = layers.LSTM(100, return_sequences=number < 3)(steps)
    return steps


def convolutions(inputs):
    picture = keras.ops.expand_dims(inputs[:, :, :-COORDINATES], -1)
    for _ in range(4):
        picture = layers.Conv2D(32, 3, 2, "same", activation="relu")(picture)
    return layers.Flatten()(picture)


def concatenation(inputs):
    return layers.Concatenate()([layers.Dense(10, "softmax")(stream(inputs)) for stream in (lstms, convolutions)])


def attention(inputs):
    steps = layers.Bidirectional(layers.GRU(100, return_sequences=True))(layers.Reshape((FRAMES, -1))(inputs))
    weights = layers.Softmax(axis=1)(layers.Dense(1)(layers.Dense(200, "tanh")(steps)))
    return keras.ops.sum(weights * steps, axis=1)


# The network, its optimiser and its epochs. The paper gives no epochs for AVN-Atten.
RIVALS = {
    "VN": (lstms, lambda: keras.optimizers.Adagrad(0.01, initial_accumulator_value=0.0), 1000),
    "AN": (convolutions, lambda: keras.optimizers.Adagrad(0.01, initial_accumulator_value=0.0), 100),
    "AVN-Concat": (concatenation, paper_sgd, 100),
    # The paper's SGD hardly moves a network with two softmaxes in a row.
    "AVN-Concat with Adam": (concatenation, lambda: keras.optimizers.Adam(1e-3), 100),
    "AVN-Atten": (attention, lambda: keras.optimizers.Adam(1e-3), 100),
}


def rival(name, shape, classes):
    body, optimizer, epochs = RIVALS[name]
    inputs = keras.Input(shape)
    return ScoringNet(shape, keras.Model(inputs, layers.Dense(classes)(body(inputs)))), optimizer(), epochs
