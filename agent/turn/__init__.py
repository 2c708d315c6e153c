"""One turn: what the model is shown, and the callbacks that shape it."""
