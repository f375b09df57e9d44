"""NumPy's functions, exact. `dispatch.run(name, args, options)` is the way in for every front end."""
