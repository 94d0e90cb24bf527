from vybespk_relay.main import main

main()
