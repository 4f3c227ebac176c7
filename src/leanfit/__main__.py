"""Start the command line in a process of its own."""

import atexit
import gc


def launch() -> None:
    # Imports make many objects that last until the end. Searching them again and again for
    # garbage would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from leanfit.cli import main

    main()


if __name__ == "__main__":
    launch()
