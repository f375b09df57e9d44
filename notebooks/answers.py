"""Lets a student check the answer to an exercise."""

RIGHT, WRONG, BLANK = "Correct.", "Not yet.", "No answer yet: replace the dots in the cell above."


def check_answer(answer, is_right, hint):
    """Say whether `is_right(answer)` holds, and give the hint if it does not."""
    if answer is ...:
        print(BLANK)
        return
    try:
        print(RIGHT if is_right(answer) else f"{WRONG} {hint}")
    except Exception as error:  # An answer of the wrong kind should not stop the rest of the notebook.
        print(f"{WRONG} The answer could not be tried ({type(error).__name__}: {error}). {hint}")
