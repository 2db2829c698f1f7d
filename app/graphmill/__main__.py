"""`graphmill` and `python -m graphmill`."""


def main() -> None:
    # Each run's process imports the main module again, so it must import nothing by itself.
    from graphmill.cli.main import app

    app(prog_name="graphmill")


if __name__ == "__main__":
    main()
