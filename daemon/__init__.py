"""What a concert runs. Each subfolder imports only those before it: config, outputs, cues, control, runtime, system."""
