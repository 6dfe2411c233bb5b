from imaganation.cli import main

main(prog_name="imaganation")
