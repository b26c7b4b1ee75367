"""How a problem is put to the verifier: the operations that it is built from, and the questions that can be asked."""
