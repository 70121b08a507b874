"""The pivot-validator command."""

import gc


def run() -> None:
    gc.disable()  # imports make many objects and no garbage
    from .cli.main import main

    gc.freeze()
    gc.enable()
    main()


if __name__ == "__main__":
    run()
