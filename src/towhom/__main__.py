from towhom.cli import main

main()
