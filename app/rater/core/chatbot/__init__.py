"""The chatbot task: a small language model whose tokens are whole sentences, trained by RLHF.

prompt  the user's message, identified by an id such as "bats"
phrase  one sentence, identified by an id such as "praise3"
kind    a phrase's id without its number; phrases of one kind have the same features
reply   a prompt and a sequence of phrases; its features exclude truth and repetition
"""
