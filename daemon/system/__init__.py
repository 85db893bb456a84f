"""What ties a show to the operating system: signals, logs, locks and services."""
