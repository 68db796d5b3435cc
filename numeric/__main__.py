from numeric.cli import main

main(prog_name="numeric")
