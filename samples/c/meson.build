callback_sample = executable('callback', 'callback.c', dependencies: fftflow_dep)
send_receive_sample = executable('send-receive', 'send-receive.c', dependencies: fftflow_dep)
