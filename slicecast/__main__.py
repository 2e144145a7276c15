from slicecast.cli.main import main

main()
