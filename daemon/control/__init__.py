"""How an operator reaches a running show: the control port, the pedal and OSCQuery."""
