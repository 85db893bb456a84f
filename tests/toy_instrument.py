"""An instrument with no trained network. To register it: `monkeypatch.setitem(INSTRUMENTS, "drum", DRUM)`."""

from toy_front_end import DrumFrontEnd

from downbow.recognition.answer import Answer
from downbow.recognition.instruments import Instrument
from downbow.streams.signals import Facet


class Dynamic(Answer):
    facet = Facet("dynamic", "Dynamic")


DRUM = Instrument(
    name="drum",
    family="percussion",
    front_ends=(DrumFrontEnd,),
    answers=(Dynamic,),
    starter=("soft", "loud", "rest"),
    example='audio = { driver = "microphone" }',
)
