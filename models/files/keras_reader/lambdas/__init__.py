"""Reading a Lambda layer's bytecode as data."""
