from marginlab.cli import main

main()
