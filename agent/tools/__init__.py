"""The agent's tools. Each makes one call to the shop; its docstring tells the model when."""
