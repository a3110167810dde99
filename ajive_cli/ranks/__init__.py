"""Rules for the signal ranks and for the joint rank."""
