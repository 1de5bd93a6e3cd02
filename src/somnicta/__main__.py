"""Run the command line as ``python -m somnicta``."""

from somnicta.cli.main import main

if __name__ == "__main__":
    main()
