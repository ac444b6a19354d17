from starhop.cli.main import main

main()
