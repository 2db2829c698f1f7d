"""The engine for graphs past one machine. It needs the `spark` extra only once a run starts."""
