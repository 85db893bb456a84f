"""Builds a TouchDesigner network in which the cues of pure-data.toml work a circle. It has not been run there.

Paste it into a Text DAT and choose Run Script. It makes /project1/downbow, and stops if that is there already.
"""
# ruff: noqa: F821  (TouchDesigner defines op and the operator types.)

PORT = 9000

if op("/project1/downbow"):
    raise RuntimeError("/project1/downbow is there already. Rename or delete it first.")
network = op("/project1").create(baseCOMP, "downbow")

cues = network.create(oscinCHOP, "cues")
cues.par.port = PORT

circle = network.create(circleTOP, "circle")
# A channel exists only after its first message.
circle.par.radiusx.expr = circle.par.radiusy.expr = "0.1 + 0.3 * (op('cues')['swell'] or 0)"
circle.par.fillcolorb.expr = "1 - (op('cues')['shimmer'] or 0)"

picture = network.create(outTOP, "picture")
picture.inputConnectors[0].connect(circle)

for column, node in enumerate((cues, circle, picture)):
    node.nodeX, node.viewer = 200 * column, True
