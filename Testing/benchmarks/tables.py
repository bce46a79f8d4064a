def markdown(*rows):
    """A table as the manual holds it; the first row is the header."""
    rows = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)
