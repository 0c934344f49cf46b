from pyulerl.cli import main

main()
