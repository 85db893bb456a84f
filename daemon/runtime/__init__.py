"""A running show: the engine, the rig, the sensors and the recorder."""
