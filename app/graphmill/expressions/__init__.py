"""The SQL expression language of every filter: parsed by lark, evaluated by Arrow."""
