"""`python -m leakdistill`, which is the form that `torchrun` and `accelerate launch` take."""

from leakdistill.cli import main

if __name__ == "__main__":
    main()
