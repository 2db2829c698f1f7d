"""The `graphmill` command. Its modules import what is slow only once a command needs it."""

from graphmill.cli import (
    algorithms,
    demo,
    graphs,
    history,
    importing,
    instance,
    jobs,
    keys,
    operations,
    reading,
    removing,
    running,
    runs,
    serving,
    sources,
)
from graphmill.cli.shell import Local, OnGraph, Remote, new_group

app = new_group(
    """Load a graph, schedule algorithms on it, and query every vertex's result.

    \b
    From an edge file to its top ten vertices:
      graphmill serve              (leave it running)
      graphmill import edges.csv
      graphmill run pagerank
    """
)

app.command(cls=Local)(serving.serve)
app.command(cls=Local)(demo.demo)
app.command("import", cls=OnGraph)(importing.import_files)
app.command(cls=OnGraph)(importing.write)
app.command(cls=OnGraph)(running.run)
app.command(cls=OnGraph)(reading.top)
app.command(cls=OnGraph)(reading.get)
app.command(cls=OnGraph)(reading.rows)
app.command(cls=OnGraph)(reading.query)
app.command(cls=OnGraph)(reading.export)
app.command(cls=OnGraph)(history.versions)
app.command(cls=OnGraph)(history.diff)
app.command(cls=OnGraph)(history.rollback)
app.command(cls=OnGraph)(history.release)
app.command(cls=OnGraph)(history.entity)
app.command(cls=OnGraph)(history.explain)
app.command(cls=Remote)(algorithms.algorithms)
app.command(cls=OnGraph)(removing.delete_rows)
app.command(cls=OnGraph)(removing.erase)
app.command(cls=Remote)(instance.status)
app.command(cls=OnGraph)(instance.usage)
app.command(cls=OnGraph)(instance.audit)
app.command(cls=Local)(operations.worker)
app.command(cls=Local)(operations.backup)
app.command(cls=Local)(operations.restore)
app.command(cls=Local)(operations.check)
app.add_typer(graphs.graph_app, name="graph")
app.add_typer(graphs.table_app, name="table")
app.add_typer(jobs.app, name="job")
app.add_typer(sources.app, name="source")
app.add_typer(runs.app, name="runs")
app.add_typer(keys.app, name="key")
app.add_typer(instance.webhook_app, name="webhook")
