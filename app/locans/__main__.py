from locans.cli import main

main()
