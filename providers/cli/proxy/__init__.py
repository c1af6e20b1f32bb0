"""The process that `proxy` and `sandbox` become: its event loop, its signals, and its questions to the operator."""
