from lowres_mt.cli.main import main

main()
